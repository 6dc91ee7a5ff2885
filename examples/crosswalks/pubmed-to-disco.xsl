<?xml version="1.0" encoding="UTF-8"?>
<!-- PubMed to RMap DiSCOs in RDF/XML. A PubmedArticleSet yields one for each article,
     whose id is the article's address in PubMed. A single article keeps its record's id. -->
<xsl:stylesheet version="2.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:dcterms="http://purl.org/dc/terms/"
    xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:f="urn:harvest:crosswalks"
    exclude-result-prefixes="xs f">

  <xsl:include href="disco.xsl"/>

  <xsl:variable name="format" select="'PubmedArticleSet or PubmedArticle'"/>
  <xsl:variable name="metadata" select="$payload[self::PubmedArticleSet | self::PubmedArticle | self::PubmedBookArticle]"/>

  <!-- A set can hold several versions of one citation. The highest, and then the last, wins. -->
  <xsl:template match="PubmedArticleSet">
    <xsl:for-each-group select="PubmedArticle | PubmedBookArticle" group-by="f:page(.)">
      <xsl:variable name="newest" select="max(current-group()/*/PMID/@Version)"/>
      <xsl:result-document href="{current-grouping-key()}">
        <xsl:apply-templates select="current-group()[empty($newest) or */PMID/@Version = $newest][last()]"/>
      </xsl:result-document>
    </xsl:for-each-group>
    <xsl:if test="DeleteCitation/PMID">
      <xsl:message select="'a stylesheet cannot delete other records; DeleteCitation lists', count(DeleteCitation/PMID)"/>
    </xsl:if>
  </xsl:template>

  <!-- The work is named by its DOI if it has one, as in the other crosswalks. -->
  <xsl:template match="PubmedArticle | PubmedBookArticle">
    <xsl:call-template name="disco">
      <xsl:with-param name="identifiers" select="f:dois(*/ArticleIdList/ArticleId[@IdType = 'doi']
          | */Article/ELocationID[@EIdType = 'doi'][not(@ValidYN = 'N')]), f:page(.)"/>
      <xsl:with-param name="titles" select="f:titles(.)"/>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="PubmedArticle | PubmedBookArticle" mode="work">
    <xsl:variable name="article" select="MedlineCitation/Article | BookDocument"/>
    <xsl:variable name="date" select="$article/(Journal/JournalIssue | Book)/PubDate"/>
    <xsl:sequence select="
        f:literals('dcterms:title', f:texts(f:titles(.))[1]),
        f:links('foaf:page', f:page(.)),
        f:literals('dcterms:issued', ($date/Year, $date/MedlineDate)[1]),
        f:literals('dcterms:abstract', string-join($article/Abstract/AbstractText/string-join((@Label, .), ': '), ' ')),
        f:literals('dc:type', $article/(PublicationTypeList | .)/PublicationType),
        f:literals('dc:language', $article/Language),
        f:literals('dc:subject', */KeywordList/Keyword | */MeshHeadingList/*/DescriptorName),
        f:links('dcterms:subject',
            for $id in f:texts(*/MeshHeadingList/*/DescriptorName/@UI) return concat('http://id.nlm.nih.gov/mesh/', $id))"/>
    <xsl:apply-templates select="$article/AuthorList/Author[not(@ValidYN = 'N')], $article/Journal, */ReferenceList//Reference"/>
  </xsl:template>

  <xsl:template match="Author">
    <xsl:sequence select="f:agent(if (../@Type = 'editors') then 'dcterms:contributor' else 'dcterms:creator',
        string-join(f:texts((CollectiveName, LastName, (ForeName, Initials)[1], Suffix)), ', '),
        Identifier[@Source = 'ORCID'], Identifier)"/>
  </xsl:template>

  <xsl:template match="Journal">
    <dcterms:isPartOf>
      <rdf:Description>
        <xsl:for-each select="f:texts(ISSN)[1]">
          <xsl:attribute name="rdf:about" select="f:iri(concat('urn:issn:', .))"/>
        </xsl:for-each>
        <xsl:sequence select="f:literals('dcterms:title', Title)"/>
      </rdf:Description>
    </dcterms:isPartOf>
  </xsl:template>

  <xsl:template match="Reference">
    <xsl:variable name="ids" select="ArticleIdList/ArticleId"/>
    <xsl:sequence select="f:links('dcterms:references',
        (f:dois($ids[@IdType = 'doi']), for $pmid in f:texts($ids[@IdType = 'pubmed']) return f:pubmed($pmid))[1])"/>
  </xsl:template>

  <xsl:function name="f:page" as="xs:string">
    <xsl:param name="article" as="element()"/>
    <xsl:variable name="pmid" select="f:texts($article/*/PMID)[1]"/>
    <xsl:if test="not($pmid)">
      <xsl:message terminate="yes" select="'article', count($article/preceding-sibling::*) + 1, 'has no PMID'"/>
    </xsl:if>
    <xsl:sequence select="f:pubmed($pmid)"/>
  </xsl:function>

  <xsl:function name="f:titles" as="element()*">
    <xsl:param name="article" as="element()"/>
    <xsl:sequence select="$article/*/(Article | .)/(ArticleTitle, VernacularTitle), $article/*/Book/BookTitle"/>
  </xsl:function>

  <xsl:function name="f:dois" as="xs:string*">
    <xsl:param name="identifiers" as="element()*"/>
    <xsl:sequence select="for $text in f:texts($identifiers) return f:doi($text)"/>
  </xsl:function>
</xsl:stylesheet>
